# Each year the forest burns down with probability 0.1.
name: Forest management
source: MDPtoolbox (Chadès and others, 2014), the forest example
gamma: 0.9
start: young
states:
  young:
    wait: {to: {young: 0.1, grown: 0.9}}
    cut: {to: young}
  grown:
    wait: {to: {young: 0.1, old: 0.9}}
    cut: {to: young, reward: 1}
  old:
    wait: {to: {young: 0.1, old: 0.9}, reward: 4}
    cut: {to: young, reward: 2}
