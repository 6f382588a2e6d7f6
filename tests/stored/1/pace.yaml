scale: agree4
axes:
  pace: {low: Careful, high: Quick, range: [0, 100]}
questions:
  - {id: done, text: Done is better than perfect., weights: {pace: 1}}
  - {id: later, text: "Which release came later?", options: [1.9, 1.10], answer: 1.10}
