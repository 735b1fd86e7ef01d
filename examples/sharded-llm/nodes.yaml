# Three virtual nodes: two for the gang, and one for it to move to in a drain.
- {name: a, resources: {CPU: 1}}
- {name: b, resources: {CPU: 1}}
- {name: c, resources: {CPU: 1}}
