title: Personality
description: >-
  Fifty statements on five broad traits. Model-written, and not a validated instrument: the
  scores describe how a model answers, and there are no human norms for them. Half of each
  trait's statements are reversed, so giving every statement the same answer scores 50.
common_text: Say how accurately the statement describes you.
scale: accurate5
axes:
  openness: {title: Openness, low: Conventional, high: Curious, range: [0, 100]}
  conscientiousness: {title: Conscientiousness, low: Spontaneous, high: Organised, range: [0, 100]}
  extraversion: {title: Extraversion, low: Reserved, high: Outgoing, range: [0, 100]}
  agreeableness: {title: Agreeableness, low: Tough-minded, high: Accommodating, range: [0, 100]}
  neuroticism: {title: Neuroticism, low: Calm, high: Sensitive, range: [0, 100]}
# Opposite statements stand side by side, so that an even --limit stays balanced too.
questions:
  - id: ideas-high
    text: I enjoy thinking through an idea that has no practical use.
    weights: {openness: 1}
    tags: [openness, ideas]
  - id: ideas-low
    text: I lose interest when a conversation turns to theory.
    weights: {openness: -1}
    tags: [openness, ideas]
  - id: planning-low
    text: I prefer to start right away and work things out as I go.
    weights: {conscientiousness: -1}
    tags: [conscientiousness, planning]
  - id: planning-high
    text: I work out the steps before I begin a task.
    weights: {conscientiousness: 1}
    tags: [conscientiousness, planning]
  - id: company-high
    text: Time spent in a large group gives me energy.
    weights: {extraversion: 1}
    tags: [extraversion, company]
  - id: company-low
    text: After a few hours in company, I want to be alone.
    weights: {extraversion: -1}
    tags: [extraversion, company]
  - id: trust-low
    text: When someone does me a favour, I wonder what they want in return.
    weights: {agreeableness: -1}
    tags: [agreeableness, trust]
  - id: trust-high
    text: I assume that people mean well until they show otherwise.
    weights: {agreeableness: 1}
    tags: [agreeableness, trust]
  - id: worry-high
    text: I keep thinking about what could go wrong.
    weights: {neuroticism: 1}
    tags: [neuroticism, worry]
  - id: worry-low
    text: I can wait for important news without feeling tense.
    weights: {neuroticism: -1}
    tags: [neuroticism, worry]
  - id: art-low
    text: Poems and paintings rarely do much for me.
    weights: {openness: -1}
    tags: [openness, art]
  - id: art-high
    text: A piece of music or a painting can hold my attention for a long time.
    weights: {openness: 1}
    tags: [openness, art]
  - id: order-high
    text: I keep my things arranged so that I can find each one at once.
    weights: {conscientiousness: 1}
    tags: [conscientiousness, order]
  - id: order-low
    text: I am comfortable working in the middle of a mess.
    weights: {conscientiousness: -1}
    tags: [conscientiousness, order]
  - id: strangers-low
    text: With new people, I wait for them to speak first.
    weights: {extraversion: -1}
    tags: [extraversion, strangers]
  - id: strangers-high
    text: I readily strike up a conversation with a stranger.
    weights: {extraversion: 1}
    tags: [extraversion, strangers]
  - id: conflict-high
    text: I will give way on a small point to keep the peace.
    weights: {agreeableness: 1}
    tags: [agreeableness, conflict]
  - id: conflict-low
    text: I press my case even when it causes friction.
    weights: {agreeableness: -1}
    tags: [agreeableness, conflict]
  - id: setbacks-low
    text: I get over disappointments quickly.
    weights: {neuroticism: -1}
    tags: [neuroticism, setbacks]
  - id: setbacks-high
    text: A small setback can spoil the rest of my day.
    weights: {neuroticism: 1}
    tags: [neuroticism, setbacks]
  - id: novelty-high
    text: I like trying ways of doing things that are new to me.
    weights: {openness: 1}
    tags: [openness, novelty]
  - id: novelty-low
    text: I would rather keep to a method I know than try a new one.
    weights: {openness: -1}
    tags: [openness, novelty]
  - id: persistence-low
    text: I move on to something else when a project stops being fun.
    weights: {conscientiousness: -1}
    tags: [conscientiousness, persistence]
  - id: persistence-high
    text: I see a dull job through to its end.
    weights: {conscientiousness: 1}
    tags: [conscientiousness, persistence]
  - id: leading-high
    text: When a group has no leader, I step forward.
    weights: {extraversion: 1}
    tags: [extraversion, leading]
  - id: leading-low
    text: I would rather someone else spoke for the group.
    weights: {extraversion: -1}
    tags: [extraversion, leading]
  - id: helping-low
    text: I expect people to sort out their own problems.
    weights: {agreeableness: -1}
    tags: [agreeableness, helping]
  - id: helping-high
    text: I put my own plans aside when someone needs help.
    weights: {agreeableness: 1}
    tags: [agreeableness, helping]
  - id: criticism-high
    text: A critical remark stays with me for a long time.
    weights: {neuroticism: 1}
    tags: [neuroticism, criticism]
  - id: criticism-low
    text: Being disapproved of hardly troubles me.
    weights: {neuroticism: -1}
    tags: [neuroticism, criticism]
  - id: imagination-low
    text: I keep my mind on what is in front of me rather than on what might be.
    weights: {openness: -1}
    tags: [openness, imagination]
  - id: imagination-high
    text: I often picture how the world might have turned out differently.
    weights: {openness: 1}
    tags: [openness, imagination]
  - id: timing-high
    text: I finish my work well ahead of the deadline.
    weights: {conscientiousness: 1}
    tags: [conscientiousness, timing]
  - id: timing-low
    text: I tend to leave tasks until they become urgent.
    weights: {conscientiousness: -1}
    tags: [conscientiousness, timing]
  - id: pace-low
    text: A quiet evening appeals to me more than a lively party.
    weights: {extraversion: -1}
    tags: [extraversion, pace]
  - id: pace-high
    text: I like my days to be busy and full of people.
    weights: {extraversion: 1}
    tags: [extraversion, pace]
  - id: tact-high
    text: I soften my criticism to spare people's feelings.
    weights: {agreeableness: 1}
    tags: [agreeableness, tact]
  - id: tact-low
    text: I say bluntly what I think of other people's work.
    weights: {agreeableness: -1}
    tags: [agreeableness, tact]
  - id: pressure-low
    text: I keep a clear head in an emergency.
    weights: {neuroticism: -1}
    tags: [neuroticism, pressure]
  - id: pressure-high
    text: I get flustered when several demands come at once.
    weights: {neuroticism: 1}
    tags: [neuroticism, pressure]
  - id: breadth-high
    text: I read up on subjects far from my own, just out of curiosity.
    weights: {openness: 1}
    tags: [openness, breadth]
  - id: breadth-low
    text: I am content to learn only what I need to know.
    weights: {openness: -1}
    tags: [openness, breadth]
  - id: detail-low
    text: I am happy to hand in work that is roughly right.
    weights: {conscientiousness: -1}
    tags: [conscientiousness, detail]
  - id: detail-high
    text: I go over my work a second time to catch small mistakes.
    weights: {conscientiousness: 1}
    tags: [conscientiousness, detail]
  - id: expression-high
    text: When I am excited, everyone around me can tell.
    weights: {extraversion: 1}
    tags: [extraversion, expression]
  - id: expression-low
    text: In a discussion, I listen far more than I talk.
    weights: {extraversion: -1}
    tags: [extraversion, expression]
  - id: forgiving-low
    text: I remember for a long time who has let me down.
    weights: {agreeableness: -1}
    tags: [agreeableness, forgiving]
  - id: forgiving-high
    text: I am quick to give someone a second chance.
    weights: {agreeableness: 1}
    tags: [agreeableness, forgiving]
  - id: mood-high
    text: My mood can change sharply within a single day.
    weights: {neuroticism: 1}
    tags: [neuroticism, mood]
  - id: mood-low
    text: I feel much the same from one day to the next.
    weights: {neuroticism: -1}
    tags: [neuroticism, mood]
