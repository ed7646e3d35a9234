// Package results keeps the results of an application in a folder:
//
//	results.csv     a row per task, safe to open in a spreadsheet
//	results.jsonl   the same values, unaltered
//	receipt.json    the bill, lease by lease
//	tasks/INDEX/    stdout, stderr and the outputs of a task that left any
//	tasks/STAGE/INDEX/ the same, with stages
//	.gridbroker/    whose folder this is, and what a later fetch may remove
//
// A fetch works page by page, replaces each file atomically, and never removes
// a file that it did not write.
package results

const (
	csvFile     = "results.csv"
	jsonlFile   = "results.jsonl"
	receiptFile = "receipt.json"
	tasksFolder = "tasks"

	privateFolder     = ".gridbroker"
	markerFile        = privateFolder + "/application.json"
	provisionalFolder = privateFolder + "/provisional"
)
