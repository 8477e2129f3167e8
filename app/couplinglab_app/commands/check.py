"""run every step of a course, and report what is wrong with it"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("course", metavar="FILE", help="a course, as for serve --lesson")
    parser.add_argument("--room", action="store_true", help="hold it to a visitor's limits")


def main(arguments: argparse.Namespace) -> None:
    from couplinglab import InputError
    from couplinglab_app.lessons import read_course
    from couplinglab_app.lessons.faults import course_faults
    from couplinglab_app.page.site import PAGE_BUDGET, VISITOR_BUDGET

    course = read_course(arguments.course)
    faults = list(course_faults(course, VISITOR_BUDGET if arguments.room else PAGE_BUDGET))
    if faults:
        raise InputError("\n".join([f"{arguments.course} has faults.", *faults]))
    for number, step in enumerate(course.steps, 1):
        print(f"Step {number} holds: {step.title}")
