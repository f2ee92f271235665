# snakemake --profile profiles/slurm
executor: slurm
jobs: 100
# The rules declare threads, memory and time. Add what your site asks for:
# default-resources: {slurm_account: mine, slurm_partition: short}

# Most jobs take seconds, and squeue works on clusters that keep no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 3
seconds-between-status-checks: 3
# A shared file system can take a while to show a file that another node wrote.
latency-wait: 60
