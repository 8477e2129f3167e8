"""Courses: TOML files of steps, each a few sentences beside a live scenario."""

from couplinglab_app.lessons.course import (
    Course,
    Step,
    built_in_courses,
    course_from_toml,
    read_course,
    step_as_toml,
    with_own_courses,
)
from couplinglab_app.lessons.words import broken_claims, filled

__all__ = [
    "Course",
    "Step",
    "broken_claims",
    "built_in_courses",
    "course_from_toml",
    "filled",
    "read_course",
    "step_as_toml",
    "with_own_courses",
]
