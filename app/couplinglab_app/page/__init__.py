"""The dashboard's server side.

A Visit turns one browser's commands into changes of a Lab. The Lab's feeds watch its Store, have
jobs compute what is needed, and publish it on channels that any number of Visits listen to.
"""
