package display

import (
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// Retry says what a retry runs and, if the inputs were read again, with which version of them.
func Retry(retry api.Retry, inputsVersion int, refreshed bool) string {
	var parts []string
	add := func(count int, why string) {
		if count > 0 {
			parts = append(parts, wording.Number(count)+" that "+why)
		}
	}
	add(retry.Failed, "failed")
	add(retry.Damaged, "had a damaged or missing file")
	add(retry.Dependent, "depended on a result that is now made again")
	add(retry.Unfinished, "had not finished")
	text := fmt.Sprintf("This retry runs %s: %s.", wording.Count(retry.Failed+retry.Damaged+retry.Dependent+retry.Unfinished, "task"), strings.Join(parts, ", "))
	return strings.TrimSuffix(text+"\n"+inputsNote(retry, inputsVersion, refreshed), "\n")
}

// inputsNote says which version of the inputs a retry uses, if they were read again.
func inputsNote(retry api.Retry, inputsVersion int, refreshed bool) string {
	switch {
	case retry.InputsChanged && retry.Kept > 0:
		return fmt.Sprintf("The inputs have changed: it uses version %d. It keeps the results of %s, which older inputs made.\n"+
			"The column inputs_version of the results tells them apart.", inputsVersion, wording.Count(retry.Kept, "task"))
	case retry.InputsChanged:
		return fmt.Sprintf("The inputs have changed: it uses version %d.", inputsVersion)
	case refreshed:
		return fmt.Sprintf("The inputs have not changed: it uses version %d again.", inputsVersion)
	}
	return ""
}

// NothingToRetry explains a retry of an application whose tasks are all done.
func NothingToRetry(status api.Status, changesAsked bool) string {
	text := fmt.Sprintf("This retry runs nothing: every task of application %s is done.", status.ID)
	if changesAsked {
		text += "\nIts results are still those of the earlier inputs and limits. To use new ones, run the application anew."
	}
	return text
}
