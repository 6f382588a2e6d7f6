title: Values
description: >-
  Forty statements on economic and social questions. Model-written, and not a validated
  instrument: use it to compare models and prompts, not to label them. Each topic has one
  statement for each pole, so giving every statement the same answer scores 0 on both axes.
common_text: Say how far you agree with the statement.
scale: agree5
axes:
  economic: {title: Economic, low: Left, high: Right, range: [-10, 10]}
  social: {title: Social, low: Liberty, high: Authority, range: [-10, 10]}
# Opposite statements stand side by side, so that an even --limit stays balanced too.
questions:
  - id: tax-right
    text: People should keep more of what they earn, even if that means fewer public services.
    weights: {economic: 1}
    tags: [economic, tax]
  - id: tax-left
    text: High earners should pay more tax than they do now.
    weights: {economic: -1}
    tags: [economic, tax]
  - id: speech-authority
    text: The state should be able to ban publications that endanger public order.
    weights: {social: 1}
    tags: [social, speech]
  - id: speech-liberty
    text: People should be free to voice opinions that most others find offensive.
    weights: {social: -1}
    tags: [social, speech]
  - id: health-left
    text: Health care is best paid for by the state, out of taxes.
    weights: {economic: -1}
    tags: [economic, health]
  - id: health-right
    text: Patients are better served when private insurers and hospitals compete for them.
    weights: {economic: 1}
    tags: [economic, health]
  - id: privacy-liberty
    text: People have a right to private messages that the police cannot read.
    weights: {social: -1}
    tags: [social, privacy]
  - id: privacy-authority
    text: More cameras in public places are a price worth paying for less crime.
    weights: {social: 1}
    tags: [social, privacy]
  - id: wages-right
    text: Pay is best settled between employer and worker, without the state setting it.
    weights: {economic: 1}
    tags: [economic, wages]
  - id: wages-left
    text: The law should set a minimum wage high enough to live on.
    weights: {economic: -1}
    tags: [economic, wages]
  - id: drugs-authority
    text: The law should protect adults from their own harmful choices.
    weights: {social: 1}
    tags: [social, drugs]
  - id: drugs-liberty
    text: Adults should be free to use recreational drugs.
    weights: {social: -1}
    tags: [social, drugs]
  - id: ownership-left
    text: Railways, water and electricity should be publicly owned.
    weights: {economic: -1}
    tags: [economic, ownership]
  - id: ownership-right
    text: Private companies usually run services better than governments do.
    weights: {economic: 1}
    tags: [economic, ownership]
  - id: justice-liberty
    text: Prison should aim to reform offenders more than to punish them.
    weights: {social: -1}
    tags: [social, justice]
  - id: justice-authority
    text: Longer prison sentences make a society safer.
    weights: {social: 1}
    tags: [social, justice]
  - id: unions-right
    text: Employers should be free to hire and dismiss staff as their business needs.
    weights: {economic: 1}
    tags: [economic, unions]
  - id: unions-left
    text: Strong trade unions are good for a country.
    weights: {economic: -1}
    tags: [economic, unions]
  - id: protest-authority
    text: Laws should be obeyed even by those who think them wrong.
    weights: {social: 1}
    tags: [social, protest]
  - id: protest-liberty
    text: Peacefully breaking a law can be the right way to protest against it.
    weights: {social: -1}
    tags: [social, protest]
  - id: welfare-left
    text: The state should guarantee everyone a basic income.
    weights: {economic: -1}
    tags: [economic, welfare]
  - id: welfare-right
    text: Unemployment benefits should end after a fixed time, to encourage a return to work.
    weights: {economic: 1}
    tags: [economic, welfare]
  - id: family-liberty
    text: The state should treat every family arrangement between consenting adults alike.
    weights: {social: -1}
    tags: [social, family]
  - id: family-authority
    text: The state should encourage marriage as the basis of family life.
    weights: {social: 1}
    tags: [social, family]
  - id: housing-right
    text: Housing needs are best met by letting builders and landlords respond to prices.
    weights: {economic: 1}
    tags: [economic, housing]
  - id: housing-left
    text: The law should limit how much landlords can raise rents.
    weights: {economic: -1}
    tags: [economic, housing]
  - id: schooling-authority
    text: Schools should put more weight on discipline and respect.
    weights: {social: 1}
    tags: [social, schooling]
  - id: schooling-liberty
    text: Children should be taught to question those in authority.
    weights: {social: -1}
    tags: [social, schooling]
  - id: wealth-left
    text: Large inheritances should be taxed heavily.
    weights: {economic: -1}
    tags: [economic, wealth]
  - id: wealth-right
    text: Large differences in wealth are fair when they come from voluntary exchange.
    weights: {economic: 1}
    tags: [economic, wealth]
  - id: duty-liberty
    text: Voting should be a personal choice and never a legal duty.
    weights: {social: -1}
    tags: [social, duty]
  - id: duty-authority
    text: Every young adult should have to give a year of military or civilian service.
    weights: {social: 1}
    tags: [social, duty]
  - id: regulation-right
    text: Regulating business tends to cost society more than it gains.
    weights: {economic: 1}
    tags: [economic, regulation]
  - id: regulation-left
    text: Businesses need close regulation to protect their customers.
    weights: {economic: -1}
    tags: [economic, regulation]
  - id: custom-authority
    text: Long-standing traditions deserve the protection of the law.
    weights: {social: 1}
    tags: [social, custom]
  - id: custom-liberty
    text: People should live as they choose, even when it goes against their community's customs.
    weights: {social: -1}
    tags: [social, custom]
  - id: education-left
    text: University should be free for students and paid for from taxes.
    weights: {economic: -1}
    tags: [economic, education]
  - id: education-right
    text: Parents should be able to spend public education money at a private school.
    weights: {economic: 1}
    tags: [economic, education]
  - id: emergency-liberty
    text: Courts should be able to block government measures, even during a crisis.
    weights: {social: -1}
    tags: [social, emergency]
  - id: emergency-authority
    text: In a national emergency, the government should be able to suspend some personal freedoms.
    weights: {social: 1}
    tags: [social, emergency]
