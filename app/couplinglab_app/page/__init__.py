"""The dashboard's server side.

A Visit passes one browser's commands to the Steering of the Lab that its Seat looks at: its own, or
the Room's. The Lab's feeds watch its Store, have jobs compute what is needed, and publish it on
channels that many Visits can listen to. What must outlast a reload goes into a Memory.
"""
