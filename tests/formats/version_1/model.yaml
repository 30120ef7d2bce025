version: 1
name: Every feature
gamma: 1
start: !!int 0
terminals: {end: 2}
states:
  !!int 0:
    go:
      - {to: !tuple [!!int 1, x], p: 1/2, reward: 1}
      - {to: end, p: 1/2}
    stay: {to: !!int 0}
  !tuple [!!int 1, x]:
    "to": {to: !!int 0, reward: -1/3}
  up:
    spin: {to: up, reward: 1}
  down:
    spin: {to: down, reward: -1}
  end:
positions:
  !!int 0: [0.0, 1.5]
