# make test-spark  runs the Spark job on a cluster of local processes; no other target needs Spark.
#                  PYTHON names an interpreter that has pyspark, and Java must be installed.

.PHONY: test-spark

PYTHON ?= python3

test-spark: all
	PATH='$(abspath $(BUILD))/bin':"$$PATH" PYTHON='$(PYTHON)' tests/spark/run
