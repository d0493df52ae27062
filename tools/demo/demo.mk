.PHONY: demo

demo: ## Show a view at work on a million rows, in the sqlite3 shell
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES) sqlite3
	@echo "Building $(BUILD)/mview.so"
	@+$(SUBMAKE) $(BUILD)/mview.so
	@rm -f $(BUILD)/demo.db
	@sqlite3 -init /dev/null -bail -cmd '.load $(BUILD)/mview' $(BUILD)/demo.db <tools/demo/demo.sql
	@printf '\nTo go on from here:  sqlite3 -cmd ".load $(BUILD)/mview" $(BUILD)/demo.db\n'
