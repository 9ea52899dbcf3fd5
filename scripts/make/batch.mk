# The long proofs of cldrive batch. kill_and_resume_spec.lua is a short form of the first.
#   make batch-proof    10,000 generated kernels, one in twenty faulty, killed and resumed
#   make batch-corpus   the whole corpus in one batch; it resumes, and BATCH_FLAGS=--fit adds flags
#   make batch-slurm    installs Slurm, and runs shards on a private one; needs root or sudo

PROOF_KERNELS ?= 10000
PROOF_JOBS ?= 6
PROOF_TIMEOUT ?= 4
BATCH_FLAGS ?=
SLURM_PACKAGES := slurmctld slurmd slurm-client munge iproute2

.PHONY: batch-proof batch-corpus batch-slurm
batch-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) all
	@CLOBJ_BUILD=$(BUILD) $(BUILD)/bin/clsh spec/proofs/kill_and_resume.lua $(PROOF_KERNELS) $(PROOF_JOBS) $(PROOF_TIMEOUT)

batch-corpus: corpus
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) all $(BUILD)/icd/$(DRIVER)
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/cldrive batch $(CORPUS_SETS) $(BATCH_FLAGS) \
	  --output $(BUILD)/corpus-$(DRIVER).jsonl --resume
	@find $(CORPUS_SETS) -name '*.cl' | $(BUILD)/bin/clsh spec/proofs/corpus.lua $(BUILD)/corpus-$(DRIVER).jsonl

batch-slurm:
	@scripts/setup.sh $(TEST_PACKAGES) $(SLURM_PACKAGES)
	@$(MAKE) all
	@spec/proofs/slurm.sh $(BUILD)/bin/cldrive
