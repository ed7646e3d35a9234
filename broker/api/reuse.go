package api

// ReusedBatch names some tasks of a stage that do not run, as the submitter has their results already.
type ReusedBatch struct {
	Stage string `json:"stage,omitempty"`
	// Tasks has the first and the last index of each range. The ranges of a stage's batches go up, and do not overlap.
	Tasks [][2]int `json:"tasks"`
	// Checksum names an uploaded file that holds their results: a JSON array with a Task for each, in order.
	// The large files of those results must be uploaded too if a task that runs reads them. A quote needs no upload.
	Checksum string `json:"checksum,omitempty"`
}

// Maker is the task that ran to make a result.
type Maker struct {
	// Origin and Application are the Origin and the ID of its application.
	Origin      string `json:"origin"`
	Application string `json:"application"`
	Stage       string `json:"stage,omitempty"`
	Index       int    `json:"index"`
}

// OutputsToReuse asks that large files which an application's tasks have left count as uploaded, so that they need not be sent back.
type OutputsToReuse struct {
	Application string   `json:"application"`
	Checksums   []string `json:"checksums"`
	// DryRun only asks which of them would be missing.
	DryRun bool `json:"dry_run,omitempty"`
}

// NotReused counts the tasks of a stage that run for one reason, although the results folder holds earlier results.
type NotReused struct {
	Stage  string `json:"stage,omitempty"`
	Reason string `json:"reason"`
	Tasks  int    `json:"tasks"`
	// Examples has the indexes of the first few.
	Examples []int `json:"examples"`
}

// Aside says what a fetch has moved out of the way, and kept.
type Aside struct {
	// Folder is relative to the results folder.
	Folder string `json:"folder"`
	// Results counts the results of tasks that are gone, have changed or ran again.
	Results int `json:"results"`
	// Files counts the files that the user had edited or added. Examples names the first few, as they were named before.
	Files    int      `json:"files"`
	Examples []string `json:"examples,omitempty"`
}
