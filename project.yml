title: Finer entity labels from a few examples
description: >-
  Trains a coarse model, splits its labels, scores the result and packages it. The defaults use the
  demo data, which is model-written and model-labelled, so its scores are no benchmark.

# Override with the folder named: python -m spacy project run all . --vars.shots 1
# A value that starts with dashes needs a space before them: --vars.to_coarse " --coarse"
vars:
  # The coarse model's corpus, and the options of `convert` that make its labels coarse:
  # --coarse cuts them at the first hyphen, and "" leaves them.
  train: spacy_c2f/data/demo/train.md
  dev: spacy_c2f/data/demo/heldout.md
  to_coarse: --label-map assets/demo-parents.json
  # Data with fine labels.
  examples: spacy_c2f/data/demo/train.md
  test: spacy_c2f/data/demo/heldout.md
  shots: 5
  # More options for `refine`, such as --exhaustive or --labels F, and for `spacy train`.
  refine_options: ""
  train_options: ""
  encoder: google-bert/bert-base-cased
  lang: en
  gpu_id: -1
  name: refined
  version: 0.1.0
  # Labels outside every coarse one, and unlabelled text. The options override configs/miner.cfg.
  new_examples: assets/demo-diseases.md
  new_labels: assets/demo-new-labels.yml
  new_dev: assets/demo-diseases.md
  texts: spacy_c2f/data/demo/texts.txt
  miner_options: ""
  # The type model: the folder with wiki/ and open/, and more options for its recipes, such as --exclude.
  open_data: assets/open-data
  wiki_options: ""
  wordnet: assets/wordnet
  # The MUCO tables: the folder with each corpus's folder, and one of those.
  corpora: assets
  muco_corpus: conll2003
  muco_sets: "0,1,2"
  muco_options: ""
  muco_tables: metrics/muco.md
  # The C2FNER tables. The options override configs/coarse-paper.cfg and configs/finetune.cfg.
  fewnerd: assets/fewnerd
  cross_corpus: conll2003
  cross_file: assets/conll2003/train.txt
  sets: "1,2,3"
  seeds: "0,1,2"
  coarse_options: ""
  fine_options: ""
  table_options: ""
  tables: metrics/c2fner.md
  fewnerd_url: https://cloud.tsinghua.edu.cn/f/09265750ae6340429827/?dl=1
  support_url: https://codeload.github.com/rtmaww/C2FNER/zip/46ce963d40949b270ebfd39375b5f7cb589324cb

directories: [assets, corpus, training, metrics, packages]

assets:
  - dest: assets/fewnerd/supervised.zip
    url: ${vars.fewnerd_url}
    description: Few-NERD, supervised splits (Ding et al. 2021, CC BY-SA 4.0)
  - dest: assets/fewnerd/c2fner.zip
    url: ${vars.support_url}
    description: The support sets of C2FNER (Ma et al. 2023)

workflows:
  all: [train-coarse, refine, evaluate, package]
  finetuned: [train-coarse-paper, finetune]
  new-labels: [train-coarse, refine-new, mine]
  muco-tables: [muco-recipe, muco-methods, muco-class-count]
  fewnerd: [unpack-fewnerd, benchmark-fewnerd]
  c2fner-table-2: [c2fner-in-domain]
  c2fner-table-3: [c2fner-cross-domain]
  c2fner-table-4: [c2fner-ablation]
  c2fner-table-5: [c2fner-long-tail]
  c2fner-figure-3: [c2fner-cluster-count]
  c2fner-losses: [c2fner-trained-rivals]

commands:
  - name: train-coarse
    help: Train c2f_coarse, the model that finds entities with coarse labels
    script:
      - python -m spacy_c2f convert "${vars.train}" corpus/train.spacy --lang ${vars.lang} ${vars.to_coarse}
      - python -m spacy_c2f convert "${vars.dev}" corpus/dev.spacy --lang ${vars.lang} ${vars.to_coarse}
      - >-
        python -m spacy train configs/coarse.cfg --output training/coarse --gpu-id ${vars.gpu_id}
        --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy --nlp.lang ${vars.lang}
        --paths.encoder "${vars.encoder}" ${vars.train_options}
    # spaCy merges two variables that stand side by side in a list.
    deps: ["${vars.train}", configs/coarse.cfg, "${vars.dev}"]
    outputs: [training/coarse/model-best]

  - name: refine
    help: Split the coarse labels into fine ones, learned from a few examples each
    script:
      - >-
        python -m spacy_c2f refine --model training/coarse/model-best --examples "${vars.examples}"
        --shots ${vars.shots} --gpu-id ${vars.gpu_id} --output training/refined ${vars.refine_options}
    deps: [training/coarse/model-best, "${vars.examples}"]
    outputs: [training/refined]
    # A file named in refine_options may have changed, and a fit takes seconds.
    no_skip: true

  - name: evaluate
    help: Score the refined pipeline
    script:
      - >-
        python -m spacy_c2f evaluate training/refined "${vars.test}" --output metrics/refined.json
        --gpu-id ${vars.gpu_id}
    deps: [training/refined, "${vars.test}"]
    outputs: [metrics/refined.json]

  - name: package
    help: Build a wheel of the refined pipeline
    script:
      - >-
        python -m spacy package training/refined packages --name ${vars.name}
        --version ${vars.version} --build wheel --force
    deps: [training/refined]
    outputs_no_cache: ["packages/${vars.lang}_${vars.name}-${vars.version}"]

  - name: train-coarse-paper
    help: Train c2f_coarse with the recipe of the C2FNER paper
    script:
      - python -m spacy_c2f convert "${vars.train}" corpus/train.spacy --lang ${vars.lang} ${vars.to_coarse}
      - python -m spacy_c2f convert "${vars.dev}" corpus/dev.spacy --lang ${vars.lang} ${vars.to_coarse}
      - >-
        python -m spacy train configs/coarse-paper.cfg --output training/coarse-paper
        --gpu-id ${vars.gpu_id} --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy
        --nlp.lang ${vars.lang} --paths.encoder "${vars.encoder}" ${vars.coarse_options}
    deps: ["${vars.train}", configs/coarse-paper.cfg, "${vars.dev}"]
    outputs: [training/coarse-paper/model-last]

  - name: finetune
    help: Fine-tune the coarse model on all the examples, as in C2FNER (every entity in them must be marked)
    script:
      - >-
        python -m spacy train configs/finetune.cfg --output training/finetuned
        --gpu-id ${vars.gpu_id} --paths.model training/coarse-paper/model-last
        --paths.train "${vars.examples}" --paths.dev "${vars.test}" --nlp.lang ${vars.lang}
        ${vars.fine_options}
    deps: ["${vars.examples}", training/coarse-paper/model-last, configs/finetune.cfg, "${vars.test}"]
    outputs: [training/finetuned/model-last]

  - name: refine-new
    help: Add kinds of entity that the coarse model never finds, without training its encoder
    script:
      - >-
        python -m spacy_c2f refine --model training/coarse/model-best
        --examples "${vars.new_examples}" --labels "${vars.new_labels}" --texts "${vars.texts}"
        --gpu-id ${vars.gpu_id} --output training/new-labels ${vars.refine_options}
    outputs: [training/new-labels]
    no_skip: true

  - name: mine
    help: Cluster the words that the coarse model leaves untagged, and list the clusters
    script:
      - >-
        python -m spacy_c2f mine training/coarse/model-best --texts "${vars.texts}"
        --gpu-id ${vars.gpu_id} --output training/mined
    outputs: [training/mined]
    no_skip: true

  - name: train-miner
    help: Train c2f_miner and its own encoder with the recipe of the MUCO paper
    script:
      - python -m spacy_c2f convert "${vars.train}" corpus/train.spacy --lang ${vars.lang} ${vars.to_coarse}
      - >-
        python -m spacy train configs/miner.cfg --output training/miner --gpu-id ${vars.gpu_id}
        --paths.base corpus/train.spacy --paths.train "${vars.new_examples}"
        --paths.dev "${vars.new_dev}" --nlp.lang ${vars.lang} --paths.encoder "${vars.encoder}"
        ${vars.miner_options}
    deps: ["${vars.train}", configs/miner.cfg, "${vars.new_examples}"]
    outputs: [training/miner/model-last]

  - name: train-types
    help: Train the English type model from the open data
    script:
      - python -m recipes.wiki "${vars.open_data}" corpus/types.jsonl ${vars.wiki_options}
      - >-
        python -m spacy_c2f train-types corpus/types.jsonl training/types-en
        --encoder types-en-v1 --rank 48 --gpu-id ${vars.gpu_id}
    deps: ["${vars.open_data}"]
    outputs: [training/types-en/types.safetensors]

  - name: train-names
    help: Build the English type model's name table, and train its balance
    script:
      - python -m recipes.names open "${vars.open_data}" training/types-en ${vars.wiki_options}
    deps: ["${vars.open_data}", training/types-en/types.safetensors]
    outputs: [training/types-en/names.safetensors]

  - name: train-terms
    help: Train the English type model's term head, from OTT-QA's passages and from WordNet
    script:
      - >-
        python -m recipes.terms "${vars.open_data}/wiki/passages.json.gz" "${vars.wordnet}" training/types-en
        --start types-en-v1 --count 50000 --epochs 5 ${vars.wiki_options}
    deps: ["${vars.open_data}", training/types-en/types.safetensors]
    outputs: [training/types-en/terms.safetensors]

  - name: unpack-fewnerd
    help: Check the downloads of `spacy project assets`, and unpack them
    script:
      - python -m benchmarks unpack assets/fewnerd
    deps: [assets/fewnerd/supervised.zip, assets/fewnerd/c2fner.zip]
    outputs: [assets/fewnerd/train.txt, assets/fewnerd/support]

  - name: benchmark-fewnerd
    help: Measure coarse and fine F1 on the unpacked corpus
    script:
      - python -m benchmarks fewnerd assets/fewnerd --runs runs/fewnerd-official --gpu-id ${vars.gpu_id}
    deps: [assets/fewnerd/train.txt, assets/fewnerd/support]
    no_skip: true

  - name: c2fner-in-domain
    help: Run Table 2 of the C2FNER paper, which compares the methods on 66 and 39 Few-NERD labels
    script:
      - >-
        python -m benchmarks c2fner in-domain "${vars.fewnerd}" --labels 66,39
        --sets ${vars.sets} --seeds ${vars.seeds} --gpu-id ${vars.gpu_id} --page "${vars.tables}"
        --coarse-options="${vars.coarse_options}" --fine-options="${vars.fine_options}"
        ${vars.table_options}
    no_skip: true

  - name: c2fner-cross-domain
    help: Run Table 3 of the C2FNER paper, where the coarse model is trained on another corpus
    script:
      - >-
        python -m benchmarks c2fner cross-domain "${vars.fewnerd}"
        --corpus ${vars.cross_corpus} --corpus-file "${vars.cross_file}"
        --sets ${vars.sets} --seeds ${vars.seeds} --gpu-id ${vars.gpu_id} --page "${vars.tables}"
        --coarse-options="${vars.coarse_options}" --fine-options="${vars.fine_options}"
        ${vars.table_options}
    no_skip: true

  - name: c2fner-ablation
    help: Run Table 4 of the C2FNER paper, which leaves out the margin loss or the mixture loss
    script:
      - >-
        python -m benchmarks c2fner ablation "${vars.fewnerd}"
        --sets ${vars.sets} --seeds ${vars.seeds} --gpu-id ${vars.gpu_id} --page "${vars.tables}"
        --coarse-options="${vars.coarse_options}" --fine-options="${vars.fine_options}"
        ${vars.table_options}
    no_skip: true

  - name: c2fner-trained-rivals
    help: Run the rivals of Table 2 that train with a loss of their own
    script:
      - >-
        python -m benchmarks c2fner losses "${vars.fewnerd}"
        --sets ${vars.sets} --seeds ${vars.seeds} --gpu-id ${vars.gpu_id} --page "${vars.tables}"
        --coarse-options="${vars.coarse_options}" --fine-options="${vars.fine_options}"
        ${vars.table_options}
    no_skip: true

  - name: c2fner-long-tail
    help: Run Table 5 of the C2FNER paper, which scores rare labels
    script:
      - >-
        python -m benchmarks c2fner long-tail "${vars.fewnerd}"
        --sets ${vars.sets} --seeds ${vars.seeds} --gpu-id ${vars.gpu_id} --page "${vars.tables}"
        --coarse-options="${vars.coarse_options}" --fine-options="${vars.fine_options}"
        ${vars.table_options}
    no_skip: true

  - name: c2fner-cluster-count
    help: Measure how the number of prototypes in the memory affects the fast method
    script:
      - >-
        python -m benchmarks c2fner cluster-count "${vars.fewnerd}"
        --sets ${vars.sets} --seeds ${vars.seeds} --gpu-id ${vars.gpu_id} --page "${vars.tables}"
        --coarse-options="${vars.coarse_options}" --fine-options="${vars.fine_options}"
        ${vars.table_options}
    no_skip: true

  - name: muco-recipe
    help: Train MUCO and WPN with miner.cfg on one corpus, pre-training each once
    script:
      - >-
        python -m benchmarks muco recipe "${vars.corpora}" ${vars.muco_corpus}
        --sets ${vars.muco_sets} --gpu-id ${vars.gpu_id} --page "${vars.muco_tables}"
        --options="${vars.miner_options}" ${vars.muco_options}
    no_skip: true

  - name: muco-methods
    help: Compare MUCO with its paper's baselines on one corpus
    script:
      - >-
        python -m benchmarks muco methods "${vars.corpora}" ${vars.muco_corpus}
        --sets ${vars.muco_sets} --gpu-id ${vars.gpu_id} --page "${vars.muco_tables}"
        --options="${vars.miner_options}" ${vars.muco_options}
    no_skip: true

  - name: muco-class-count
    help: Measure how the number of mined classes affects F1
    script:
      - >-
        python -m benchmarks muco class-count "${vars.corpora}" ${vars.muco_corpus}
        --sets ${vars.muco_sets} --gpu-id ${vars.gpu_id} --page "${vars.muco_tables}"
        --options="${vars.miner_options}" ${vars.muco_options}
    no_skip: true

  - name: benchmark-new-labels
    help: Teach pipelines seven labels of Few-NERD and CrossNER as new labels, and score them
    script:
      - python -m benchmarks new-labels "${vars.corpora}" --page "${vars.muco_tables}"
    no_skip: true
