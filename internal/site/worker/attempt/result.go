package attempt

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"syscall"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

const maxResultSize, maxResultKeys = 64 * units.KiB, 200

// notFinite matches a string, or what Python writes for a number that JSON lacks.
var notFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// resultPath lies outside the task's folder, where no pattern of outputs finds it.
func (a *Attempt) resultPath() string { return a.folder + ".result" }

// takeResult reads and removes what the task wrote to $GRIDBROKER_RESULT, if anything.
func (a *Attempt) takeResult() (api.Result, error) {
	text, err := a.readResult()
	if text == nil && err == nil {
		return nil, nil
	}
	defer os.RemoveAll(a.resultPath())
	if err != nil {
		return nil, err
	}
	return parseResult(text)
}

// readResult gives nil if the task has made no such file.
func (a *Attempt) readResult() (text []byte, _ error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	file, err := os.OpenFile(a.resultPath(), flags, 0)
	if errors.Is(err, syscall.ELOOP) {
		// The kernel follows no link for a confined worker.
		var target string
		if target, err = a.runner.reachable(a.resultPath()); err == nil {
			file, err = os.OpenFile(target, flags, 0)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(textfile.NewReader(file), int64(maxResultSize)+1))
	}
	if err != nil {
		return nil, unreadable("$GRIDBROKER_RESULT", err)
	}
	return text, nil
}

func parseResult(text []byte) (result api.Result, _ error) {
	if units.Bytes(len(text)) > maxResultSize {
		return nil, failf("its $GRIDBROKER_RESULT is larger than the limit of %s; write a file, and list it in outputs", maxResultSize)
	}
	text = notFinite.ReplaceAllFunc(bytes.ToValidUTF8(text, []byte("\uFFFD")), func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return strconv.AppendQuote(nil, string(token))
	})
	switch {
	case len(bytes.TrimSpace(text)) == 0:
	case json.Unmarshal(text, &result) != nil:
		return nil, failf(`its $GRIDBROKER_RESULT is not one JSON object; write it like {"loss": 0.25}`)
	case len(result) > maxResultKeys:
		return nil, failf("its $GRIDBROKER_RESULT has more than the limit of %d keys", maxResultKeys)
	}
	return result, nil
}
