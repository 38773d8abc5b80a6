# What the project is for: .agentera/vision.yaml.
# The format and its stable ids are Jonathan Gabor's (jgabor/agentera). docs/schemas.md explains this language.
schema_language: 1
name: vision
kinds: {vision: VISION}
blank_is_absent: true

limits:
  file_words: {id: VVL2, value: 1500}

rules:
  missing-field: {id: VVL1, level: error}
  wrong-type: {id: VVL1, level: error}
  word-budget: {id: VVL2, level: advisory}

groups:
  VISION:
    noun: vision
    unknown: near-miss
    fields:
      - {field: project_name, type: text, required: true, warn: &if_missing [absent, no-value, empty], doc: What the project is called.}
      - {field: north_star, type: map, group: PASSAGE, shorthand: content, required: true, doc: What the project sets out to make true.}
      - {field: personas, type: list, of: {type: map, group: PERSONA}, required: true, warn: *if_missing, doc: Who it is for.}
      - {field: principles, type: list, of: {type: map, group: PRINCIPLE}, required: true, warn: *if_missing, doc: What guides its choices.}
      - {field: direction, type: map, group: LESSER_PASSAGE, shorthand: content, required: true, warn: *if_missing, doc: Where it goes next.}
      - {field: identity, type: map, group: IDENTITY, required: true, warn: *if_missing, doc: How it comes across.}
      - {field: tension, type: map, group: LESSER_PASSAGE, shorthand: content, required: true, warn: *if_missing, doc: The aims that pull against each other.}

  PASSAGE:
    unknown: near-miss
    fields:
      - {field: content, type: prose, required: true, doc: The text.}

  LESSER_PASSAGE:
    unknown: near-miss
    fields:
      - {field: content, type: prose, required: true, warn: *if_missing, doc: The text.}

  PERSONA:
    noun: persona
    title: name
    unknown: near-miss
    fields: &named
      - {field: name, type: text, required: true, warn: *if_missing, doc: A few words to know it by.}
      - {field: description, type: prose, required: true, warn: *if_missing, doc: What it means for the project.}

  PRINCIPLE: {noun: principle, title: name, unknown: near-miss, fields: *named}

  IDENTITY:
    noun: identity
    unknown: near-miss
    fields:
      - {field: personality, type: prose, required: true, warn: *if_missing, doc: Its character.}
      - {field: voice, type: prose, required: true, warn: *if_missing, doc: How it speaks.}
      - {field: emotional_register, type: prose, required: true, warn: *if_missing, doc: How it should feel to use.}
      - {field: naming, type: prose, required: true, warn: *if_missing, doc: How things in it are named.}
