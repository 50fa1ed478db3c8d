# micromamba create -f environment.yml && micromamba activate ngcs
name: ngcs
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      # Snakemake is not on conda-forge, and one set of pins serves this file and the Makefile.
      - --constraint constraints.txt
      - --editable .[dev]
