// Package results keeps the results of an application in a folder:
//
//	results.csv        a row per task, safe to open in a spreadsheet
//	results.jsonl      the same values, unaltered
//	receipt.json       the bill, lease by lease
//	tasks/INDEX/       stdout, stderr and the outputs of a task that left any
//	tasks/STAGE/INDEX/ the same, with stages
//	aside/N/           what one fetch moved out of the way: earlier results with their tables, and the user's files
//	.gridbroker/       whose folder this is, and a record of each result in it
//
// A later application may take the folder over, and reuse results. Its fetch then moves each to its new index.
// A fetch works page by page, replaces each file atomically, may be killed at any instant, and never destroys a
// file that it did not write.
package results

const (
	csvFile     = "results.csv"
	jsonlFile   = "results.jsonl"
	receiptFile = "receipt.json"
	tasksFolder = "tasks"
	asideFolder = "aside"

	privateFolder = ".gridbroker"
	markerFile    = privateFolder + "/application.json"
	recordsFile   = privateFolder + "/records"
	movesFile     = privateFolder + "/moves.json"
	memoFile      = privateFolder + "/inputs.json"
	// runLock is held for as long as a command runs an application into the folder, and writeLock while anything in it changes.
	runLock   = privateFolder + "/run.lock"
	writeLock = privateFolder + "/write.lock"
	// provisionalFolder is from before there were records. It lists the files of the tasks that were not done.
	provisionalFolder = privateFolder + "/provisional"
)

// Names lists the entries of a results folder that a fetch writes.
func Names() []string {
	return []string{csvFile, jsonlFile, receiptFile, tasksFolder, asideFolder, privateFolder}
}
