# Paths hold the hashes of data, code and settings, so Snakemake's own record of them adds nothing.
rerun-triggers: [mtime]
# Outputs are written atomically and ueml's lock dies with its process, so a killed run resumes
# with the same command.
ignore-incomplete: true
nolock: true
# Jobs are small and many, and the default scheduler starts a solver for each choice.
scheduler: greedy
quiet: [reason]
cores: all
