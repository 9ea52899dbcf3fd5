# make vote-proof: shrinks each bug that the fake driver plants. Then it lets POCL 3.1 and 7.1, Intel's runtime and
# Oclgrind vote on real kernels, compares each accusation with the known bugs, and shrinks one of those.
# The vote resumes, so remove $(VOTE_RESULTS) after a change.

TEST_PACKAGES += cvise

VOTE_SETS ?= ufo darktable
VOTE_FLAGS ?=
VOTE_RESULTS = $(BUILD)/vote-proof
VOTE_DRIVERS := pocl pocl7 intel oclgrind

.PHONY: vote-proof real-vote-proof
vote-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@CLOBJ_FULL_TESTS=1 CLOBJ_VOTE_PROOF=1 $(MAKE) spec SPEC=spec/lua/cldrive/shrink
	@$(MAKE) real-vote-proof

real-vote-proof: all $(VOTE_DRIVERS:%=$(BUILD)/icd/%) $(VOTE_SETS:%=$(CORPUS)/%)
	@mkdir -p $(VOTE_RESULTS) && rm -rf $(VOTE_RESULTS)/report
	@$(call on_driver,pocl) $(BUILD)/bin/cldrive vote $(VOTE_SETS:%=$(CORPUS)/%) -t 120 $(VOTE_FLAGS) \
	  $(foreach name,$(VOTE_DRIVERS),--driver $(BUILD)/icd/$(name),label=$(name)) --resume -o $(VOTE_RESULTS)/votes.jsonl
	@$(call on_driver,pocl) $(BUILD)/bin/clsh spec/proofs/votes.lua $(VOTE_RESULTS)
