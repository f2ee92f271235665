# From the checkout: micromamba create -y -f environment.yml && micromamba activate ueml
name: ueml
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  # Snakemake is not on conda-forge. Pip brings it and the rest at the tested versions.
  - pip:
      - --constraint constraints.txt
      - --editable .[test]
