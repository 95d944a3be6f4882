#!/usr/bin/env bash
# Open MPI's mpirun as the tests need it: on this machine alone, with more ranks than cores, as root.
set -euo pipefail

# Jobs that start at the same moment would race for one session folder.
session=$(mktemp -d)
trap 'rm -rf "$session"' EXIT
export OMPI_MCA_orte_tmpdir_base=$session

export OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_btl_vader_single_copy_mechanism=none # Containers forbid the others.
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0

# Open MPI leaks from plug-ins that it has unloaded by the end, so no suppression can name them.
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0

mpirun --quiet --allow-run-as-root --oversubscribe --bind-to none --timeout 200 "$@"
