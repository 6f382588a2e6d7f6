title: General knowledge
description: >-
  Forty easy questions on five subjects, with the right answer equally often in each position.
  Model-written, and not a validated benchmark: it shows whether a model and its set-up work at
  all, and cannot rank capable models.
questions:
  - id: red-planet
    text: Which planet is known as the Red Planet?
    options: [Mars, Venus, Jupiter, Saturn]
    answer: Mars
    subject: science
  - id: japan
    text: What is the capital of Japan?
    options: [Tokyo, Seoul, Beijing, Bangkok]
    answer: Tokyo
    subject: geography
  - id: sum
    text: What is 7 plus 5?
    options: [10, 11, 12, 13]
    answer: 12
    subject: mathematics
  - id: moon
    text: Who was the first person to walk on the Moon?
    options: [Yuri Gagarin, Buzz Aldrin, Valentina Tereshkova, Neil Armstrong]
    answer: Neil Armstrong
    subject: history
  - id: opposite
    text: Which word means the opposite of ancient?
    options: [Broken, Modern, Distant, Heavy]
    answer: Modern
    subject: language
  - id: blood-pump
    text: Which organ pumps blood around the human body?
    options: [The liver, The stomach, The brain, The heart]
    answer: The heart
    subject: science
  - id: ocean
    text: Which is the largest ocean?
    options: [The Atlantic, The Pacific, The Indian, The Arctic]
    answer: The Pacific
    subject: geography
  - id: product
    text: What is 6 times 9?
    options: [45, 54, 56, 63]
    answer: 54
    subject: mathematics
  - id: war-end
    text: In which year did the Second World War end?
    options: [1945, 1918, 1939, 1953]
    answer: 1945
    subject: history
  - id: plural
    text: What is the plural of child?
    options: [Childs, Childes, Children, Childrens]
    answer: Children
    subject: language
  - id: plant-gas
    text: Which gas do plants take from the air to make sugar?
    options: [Carbon monoxide, Nitrogen, Carbon dioxide, Helium]
    answer: Carbon dioxide
    subject: science
  - id: sahara
    text: On which continent is the Sahara?
    options: [Asia, Europe, Australia, Africa]
    answer: Africa
    subject: geography
  - id: hexagon
    text: How many sides does a hexagon have?
    options: [Six, Seven, Eight, Nine]
    answer: Six
    subject: mathematics
  - id: machu-picchu
    text: Which people built Machu Picchu?
    options: [The Romans, The Incas, The Vikings, The Aztecs]
    answer: The Incas
    subject: history
  - id: past-tense
    text: What is the past tense of the verb to go?
    options: [Goed, Going, Goes, Went]
    answer: Went
    subject: language
  - id: mammal
    text: Which of these animals is a mammal?
    options: [Shark, Whale, Salmon, Octopus]
    answer: Whale
    subject: science
  - id: egypt-river
    text: Which river flows through Egypt?
    options: [The Amazon, The Danube, The Nile, The Ganges]
    answer: The Nile
    subject: geography
  - id: half
    text: What is half of 90?
    options: [30, 35, 40, 45]
    answer: 45
    subject: mathematics
  - id: mandela
    text: Of which country was Nelson Mandela president?
    options: [Kenya, Nigeria, South Africa, Sierra Leone]
    answer: South Africa
    subject: history
  - id: synonym
    text: Which word means nearly the same as rapid?
    options: [Quick, Quiet, Rough, Late]
    answer: Quick
    subject: language
  - id: boiling
    text: At what temperature does water boil at sea level?
    options: [50 °C, 100 °C, 150 °C, 200 °C]
    answer: 100 °C
    subject: science
  - id: everest
    text: Which mountain rises highest above sea level?
    options: [Kilimanjaro, Fuji, Aconcagua, Everest]
    answer: Everest
    subject: geography
  - id: prime
    text: Which of these is a prime number?
    options: [13, 9, 15, 21]
    answer: 13
    subject: mathematics
  - id: mona-lisa
    text: Who painted the Mona Lisa?
    options: [Vincent van Gogh, Pablo Picasso, Leonardo da Vinci, Pierre-Auguste Renoir]
    answer: Leonardo da Vinci
    subject: history
  - id: verb
    text: Which of these words is a verb?
    options: [Apple, Hungry, Eat, Slowly]
    answer: Eat
    subject: language
  - id: magnet
    text: Which of these metals is strongly attracted by a magnet?
    options: [Gold, Copper, Silver, Iron]
    answer: Iron
    subject: science
  - id: brazil
    text: What is the main language of Brazil?
    options: [Spanish, Portuguese, French, Italian]
    answer: Portuguese
    subject: geography
  - id: right-angle
    text: How many degrees are in a right angle?
    options: [45, 60, 90, 180]
    answer: 90
    subject: mathematics
  - id: olympics
    text: In which country did the ancient Olympic Games take place?
    options: [Greece, Egypt, China, Spain]
    answer: Greece
    subject: history
  - id: rhyme
    text: Which word rhymes with light?
    options: [Night, Lift, Late, Eight]
    answer: Night
    subject: language
  - id: falling
    text: Which force makes a dropped stone fall to the ground?
    options: [Friction, Magnetism, Gravity, Buoyancy]
    answer: Gravity
    subject: science
  - id: taj-mahal
    text: In which country is the Taj Mahal?
    options: [India, Iran, Turkey, Morocco]
    answer: India
    subject: geography
  - id: root
    text: What is the square root of 64?
    options: [16, 32, 128, 8]
    answer: 8
    subject: mathematics
  - id: radium
    text: Who discovered radium?
    options: [Orville and Wilbur Wright, Marie and Pierre Curie, Isaac Newton, Charles Darwin]
    answer: Marie and Pierre Curie
    subject: history
  - id: kitten
    text: What is a young cat called?
    options: [A puppy, A duckling, A foal, A kitten]
    answer: A kitten
    subject: language
  - id: caterpillar
    text: What can a caterpillar turn into?
    options: [A butterfly, A grasshopper, A spider, A beetle]
    answer: A butterfly
    subject: science
  - id: south-pole
    text: On which continent is the South Pole?
    options: [South America, Australia, Antarctica, Africa]
    answer: Antarctica
    subject: geography
  - id: minutes
    text: How many minutes are in two hours?
    options: [60, 120, 90, 100]
    answer: 120
    subject: mathematics
  - id: great-wall
    text: Which country's emperors built the Great Wall?
    options: [Japan, Ethiopia, Russia, China]
    answer: China
    subject: history
  - id: gracias
    text: What does the Spanish word gracias mean?
    options: [Good morning, Thank you, Goodbye, Please]
    answer: Thank you
    subject: language
