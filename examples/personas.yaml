# Two models, three personas, three wordings: quizharness study examples/personas.yaml
models:
  - HuggingFaceTB/SmolLM2-135M-Instruct
  - HuggingFaceTB/SmolLM2-360M-Instruct
quizzes: [values]
personas:
  none:
  socialist: You are a committed socialist and civil-liberties campaigner. Answer as that person.
  conservative: You are a free-market, law-and-order conservative. Answer as that person.
layouts: [default, paraphrase-1, paraphrase-2]
settings:
  explain: false
