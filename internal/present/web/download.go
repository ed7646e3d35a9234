package web

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// outputPolicy is the Content-Security-Policy of whatever a task wrote. A browser that shows such a file after all gives
// it an origin of its own, runs none of its scripts and loads nothing for it. Its own styles and embedded pictures work.
const outputPolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"

// download sends a file that no browser will show, or run.
func (v *pageRequest) download(name string, write func(io.Writer) error) error {
	pagePolicy := v.w.Header().Get("Content-Security-Policy")
	v.w.Header().Set("Content-Security-Policy", outputPolicy)
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	err := write(v.w)
	if results.IsLoss(err) {
		// The broker reports a lost file before the first byte, so an error page can still be sent.
		v.w.Header().Del("Content-Disposition")
		v.w.Header().Set("Content-Security-Policy", pagePolicy)
		return err
	}
	if err != nil {
		panic(http.ErrAbortHandler) // Breaking the connection tells the browser that the file is incomplete.
	}
	return nil
}

// taskFile gives the file that the URL names.
func (v *pageRequest) taskFile() (api.File, error) {
	task, _, err := v.task()
	at := slices.IndexFunc(task.Files, func(file api.File) bool { return file.Path == v.PathValue("path") && file.IsRegular() })
	if err != nil || at < 0 {
		return api.File{}, cmp.Or(err, notFound("file"))
	}
	return task.Files[at], nil
}

func sendFile(v *pageRequest) error {
	file, err := v.taskFile()
	if err != nil {
		return err
	}
	return v.download(path.Base(file.Path), func(w io.Writer) error { return results.Copy(v.Context(), w, v.broker, v.PathValue("id"), file) })
}

func sendResults(v *pageRequest) error {
	status, err := v.broker.Status(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	return v.download(path.Base(v.URL.Path), func(w io.Writer) error {
		if path.Ext(v.URL.Path) == ".csv" {
			return results.WriteTables(v.Context(), v.broker, status, w, io.Discard)
		}
		return results.WriteTables(v.Context(), v.broker, status, io.Discard, w)
	})
}
