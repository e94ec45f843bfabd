format: jb-book
root: chapters/index
parts:
  - caption: Measuring
    numbered: 2
    chapters:
      - file: chapters/item-models
      - file: chapters/priors
      - file: chapters/computing
      - file: chapters/summaries
  - caption: Ranking
    numbered: 2
    chapters:
      - file: chapters/ranks
      - file: chapters/rank-recovery
      - file: chapters/information
      - file: chapters/selection
      - file: chapters/unequal-designs
  - caption: In practice
    numbered: 2
    chapters:
      - file: chapters/stated-errors
      - file: chapters/ranking-groups
      - file: chapters/league-tables
  - caption: Evidence
    numbered: 2
    chapters:
      - file: chapters/families
      - file: chapters/seed-floor
      - file: chapters/simulation
      - file: chapters/defaults
      - file: chapters/closing
  - caption: Manual
    chapters:
      - file: chapters/own-data
      - file: chapters/reference
      - file: chapters/notation
      - file: chapters/claims
      - file: chapters/bibliography
