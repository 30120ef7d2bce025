name: The toymaker
source: Howard, Dynamic Programming and Markov Processes
gamma: 0.9
start: successful
states:
  successful:
    no_advertising:
      - {to: successful, p: 0.5, reward: 9}
      - {to: unsuccessful, p: 0.5, reward: 3}
    advertising: {to: {successful: 0.8, unsuccessful: 0.2}, reward: 4}
  unsuccessful:
    no_research:
      - {to: successful, p: 0.4, reward: 3}
      - {to: unsuccessful, p: 0.6, reward: -7}
    research:
      - {to: successful, p: 0.7, reward: 1}
      - {to: unsuccessful, p: 0.3, reward: -19}
