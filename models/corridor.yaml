# With epsilon = 1/k, a pair that lies two exploratory moves away is tried with probability about 1/k^2 in
# episode k. That has a finite sum, so many runs never see the prize at the end.
name: The corridor
source: This package, as a counterexample to "epsilon = 1/k explores enough"
gamma: 1
start: first
terminals: [out]
states:
  first:
    quit: {to: out, reward: 3/10}
    go_on: {to: second}
  second:
    quit: {to: out, reward: 2/10}
    go_on: {to: third}
  third:
    quit: {to: out, reward: 1/10}
    go_on: {to: out, reward: 1}
