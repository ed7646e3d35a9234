package web

import (
	"bytes"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"slices"
)

const (
	maxFormSize = 64 << 10
	// maxUnsentUpload bounds what is read of an upload that is not accepted, to find the text that came with it.
	maxUnsentUpload = 8 << 20
	// proofWithin is how far into an upload its CSRF token must end. So no file is stored before the token is checked.
	proofWithin = 4 << 10
)

// unsentForm is a form that was filled in under a login that has since ended. Its text is kept for the visitor to
// send again.
type unsentForm struct {
	Fields []formField
	// Upload says that the form is multipart. Its files are not kept.
	Upload bool
	// login has the fields that belong to the login, and not to the form.
	login url.Values
}

type formField struct{ Name, Text string }

// boundaryOf is empty unless the request is multipart.
func boundaryOf(r *http.Request) string {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return parameters["boundary"]
}

// proof gives the CSRF token of a POST, and leaves the form for its handler to read.
func (v *pageRequest) proof() string {
	boundary := boundaryOf(v.Request)
	// Only an upload may be large, and it has bounds of its own.
	if boundary == "" || v.URL.Path != "/quote" {
		v.Body = http.MaxBytesReader(v.w, v.Body, maxFormSize)
		return v.PostFormValue("proof")
	}
	start, _ := io.ReadAll(io.LimitReader(v.Body, proofWithin))
	v.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), v.Body))
	return textParts(bytes.NewReader(start), boundary).Get("proof")
}

// textParts reads the fields that are not files, as far as the form can be read.
func textParts(body io.Reader, boundary string) url.Values {
	fields := url.Values{}
	for parts := multipart.NewReader(body, boundary); ; {
		part, err := parts.NextPart()
		if err != nil {
			return fields
		}
		if part.FileName() == "" {
			text, _ := io.ReadAll(part)
			fields.Add(part.FormName(), string(text))
		}
	}
}

func readUnsentForm(w http.ResponseWriter, r *http.Request) *unsentForm {
	form := &unsentForm{Upload: boundaryOf(r) != "", login: url.Values{}}
	var fields url.Values
	if form.Upload {
		fields = textParts(io.LimitReader(r.Body, maxUnsentUpload), boundaryOf(r))
	} else {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormSize)
		_ = r.ParseForm() // What cannot be read cannot be kept.
		fields = r.PostForm
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if slices.Contains([]string{"proof", "token", "next", "unsent"}, name) {
			form.login[name] = fields[name]
			continue
		}
		for _, text := range fields[name] {
			if text != "" {
				form.Fields = append(form.Fields, formField{name, text})
			}
		}
	}
	return form
}

// confirmUnsentForm asks whether a form from another login is to be sent under this one.
func (v *pageRequest) confirmUnsentForm() error {
	page := struct {
		*unsentForm
		Action, Verb, Back string
	}{readUnsentForm(v.w, v.Request), ownPath.FindString(v.URL.RequestURI()), path.Base(v.URL.Path), v.pageBefore()}
	return v.showAs(http.StatusForbidden, "unsent", "", "Send the form again", page)
}
