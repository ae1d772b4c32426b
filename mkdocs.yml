site_name: spacy-da
site_description: Domain adaptation for spaCy
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]

extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

nav:
  - Start: index.md
  - Guides:
      - Adapt a corpus: corpus.md
      - Adapt a pipeline: pipeline.md
      - Correct a machine's labels: machine-labels.md
      - Start from a term list: term-lists.md
      - Tag transcripts: transcripts.md
      - Label from scratch: walkthrough.md
      - Add vectors or an encoder: accuracy.md
      - Update and deploy: deployment.md
  - Reference:
      - Commands and Python: reference.md
      - Tasks and components: tasks.md
      - Formats: formats.md
      - The verdict: verdict.md
      - Evaluation: evaluation.md
      - Compare, diagnose, suggest, drift: diagnosis.md
      - Tagging files: tagging.md
      - Methods: methods.md
      - Settings: settings.md
      - Saved pipelines: saved-pipelines.md
      - Public corpora: corpora.md
      - From sklearn-crfsuite: crfsuite.md
  - How it works:
      - The models and the search: how-it-works.md
      - Tokens and raw text: raw-text.md
      - Figures: figures.md
      - The thesis, rerun: thesis.md
      - Architecture: architecture.md
