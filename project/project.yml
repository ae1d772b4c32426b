title: Adapt a tagger to your own text
description: >
  Trains a pipeline with spacy-da, scores it, and packages it. As it stands, it adapts a
  part-of-speech tagger from news to biomedical text, on the small model-written demo sample that
  comes with spacy-da. Put your own task and files under `vars`.

vars:
  name: adapted
  version: 0.0.1
  lang: en
  task: pos
  source: corpus:demo
  target: corpus:demo/few
  unlabeled: corpus:demo/unlabeled
  test: corpus:demo/test
  build: wheel

directories: [training, metrics, packages]

workflows:
  all: [train, evaluate, package]

commands:
  - name: train
    help: Train the pipeline, and print the verdict
    script:
      - >-
        python -m spacy_da train training/model --task ${vars.task} --lang ${vars.lang}
        --source "${vars.source}" --target "${vars.target}" --unlabeled "${vars.unlabeled}"
        --report metrics/training.html
    no_skip: true

  - name: evaluate
    help: Score the pipeline on text that it has not learnt from, and list its errors
    script:
      - >-
        python -m spacy_da evaluate training/model "${vars.test}"
        --errors metrics/errors.csv --report metrics/evaluation.html
    deps: [training/model]
    no_skip: true

  - name: package
    help: Build a package that `pip install` takes
    script:
      - >-
        python -m spacy package training/model packages --name ${vars.name}
        --version ${vars.version} --build ${vars.build} --force
    deps: [training/model]
