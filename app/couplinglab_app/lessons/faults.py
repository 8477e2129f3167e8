"""What is wrong with a course that can nevertheless be opened."""

from collections.abc import Iterator

from couplinglab import InputError
from couplinglab.engine.limits import Budget, check_starts
from couplinglab_app.lessons.course import Course, Step
from couplinglab_app.lessons.facts import Facts, facts_gradually
from couplinglab_app.lessons.words import broken_claims, quoted_names, unknown_names
from couplinglab_app.views.controls import control_groups


def missing_controls(step: Step) -> list[str]:
    groups = control_groups(step.scenario)
    offered = [field["key"] for group in groups for field in group["fields"]]
    return [
        f"{key} has no control in this scenario. Allowed: {', '.join(offered)}"
        for key in step.controls
        if key not in offered
    ]


def step_faults(step: Step, facts: Facts) -> list[str]:
    """`facts` are those of the step's own scenario."""
    faults = broken_claims(step, facts) + missing_controls(step)
    named = [name for case in step.cases for name in (*case.when, *quoted_names(case))]
    named += [name for conditions in step.done for name in conditions]
    # A change of sampler or shape brings facts of its own.
    if not {"sampler", "potential.name"} & {*named, *step.controls}:
        faults += unknown_names(named, facts)
    if step.charts != [0, 1]:
        faults += [
            f"charts has {index + 1}, but this view draws {facts['charts']}"
            for index in step.charts
            if isinstance(index, int) and index >= facts["charts"]
        ]
    return list(dict.fromkeys(faults))


def course_faults(course: Course, budget: Budget, threads: int | None = None) -> Iterator[str]:
    """Run each step that fits the budget, and say what is wrong with it."""
    yield from course.remarks
    for number, step in enumerate(course.steps, 1):
        try:
            check_starts(step.scenario)
            budget.check(step.scenario)
            *_, facts = facts_gradually(step.scenario, step.view, step.options, threads)
            faults = step_faults(step, facts or {})
        except InputError as error:
            faults = [str(error)]
        yield from (f"Step {number}: {fault}" for fault in faults)
