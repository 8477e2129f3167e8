"""The dashboard's server side.

A Visit passes one browser's commands to the Steering of a Lab. The Lab's feeds watch its Store,
have jobs compute what is needed, and publish it on channels that many Visits can listen to.
"""
