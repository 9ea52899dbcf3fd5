# The proofs of cldrive tune.
#   make tune-proof DRIVER=nvidia   guided against random search on a matrix product; TUNE_FLAGS=--help lists its flags
#   make tune-choice-time           how long a guided search takes to choose among a million variants

TUNE_FLAGS ?=

.PHONY: tune-proof
tune-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) all $(BUILD)/icd/$(DRIVER)
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/clsh spec/proofs/guided_search.lua $(TUNE_FLAGS)

.PHONY: tune-choice-time
tune-choice-time:
	@scripts/setup.sh $(BUILD_PACKAGES)
	@$(MAKE) all
	@$(BUILD)/bin/clsh spec/proofs/choice_time.lua
