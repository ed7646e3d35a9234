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

// download sends a file that no browser will show, or run.
func (v *pageRequest) download(name string, write func(io.Writer) error) error {
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	err := write(v.w)
	if results.IsLoss(err) {
		// The broker reports a lost file before the first byte, so an error page can still be sent.
		v.w.Header().Del("Content-Disposition")
		return err
	}
	if err != nil {
		panic(http.ErrAbortHandler) // Breaking the connection tells the browser that the file is incomplete.
	}
	return nil
}

func sendFile(v *pageRequest) error {
	task, _, err := v.task()
	at := slices.IndexFunc(task.Files, func(file api.File) bool { return file.Path == v.PathValue("path") && file.IsRegular() })
	if err != nil || at < 0 {
		return cmp.Or(err, notFound("file"))
	}
	file := task.Files[at]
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
