package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/predict/hybrid"
)

type entry struct {
	tar.Header
	content string
}

func plain(name, content string) entry { return entry{tar.Header{Name: name}, content} }

func unpack(t *testing.T, archive []byte) (entries []entry) {
	for r := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := r.Next()
		if err == io.EOF {
			return entries
		}
		check(t, err)
		content, err := io.ReadAll(r)
		check(t, err)
		entries = append(entries, plain(header.Name, string(content)))
	}
}

func pack(t *testing.T, entries []entry) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, e := range entries {
		e.Size = int64(len(e.content))
		check(t, w.WriteHeader(&e.Header))
		_, err := io.WriteString(w, e.content)
		check(t, err)
	}
	check(t, w.Close())
	return archive.Bytes()
}

func TestBadArchiveIsRefusedAndLeavesNothing(t *testing.T) {
	good := used(t, "sqlite").archive(t)
	entries := unpack(t, good)
	last := len(entries) - 1
	with := func(e entry) []byte { return pack(t, slices.Insert(slices.Clone(entries), last, e)) }
	changed := func(name, content string) []byte {
		copied := slices.Clone(entries)
		copied[slices.IndexFunc(copied, func(e entry) bool { return e.Name == name })].content = content
		return pack(t, copied)
	}
	link := func(kind byte) []byte {
		return with(entry{Header: tar.Header{Name: "files/definitions/" + checksum.Of(nil), Typeflag: kind, Linkname: "../elsewhere"}})
	}
	cases := []struct {
		name, cause string
		archive     []byte
	}{
		{"empty", "cut short", nil},
		{"no tar", "not a plain tar", bytes.Repeat([]byte("text "), 500)},
		{"another tar", "belongs", pack(t, []entry{plain("notes", "x")})},
		{"newer format", "use a newer gridbroker", changed(manifestName, `{"format": 9999, "broker": {}}`)},
		{"no identity", "is damaged", changed(manifestName, `{"format": 1}`)},
		{"symbolic link", "not a plain file", link(tar.TypeSymlink)},
		{"hard link", "not a plain file", link(tar.TypeLink)},
		{"escape", "not a plain path", with(plain("files/inputs/../../"+checksum.Of(nil), ""))},
		{"absolute path", "not a plain path", with(plain(t.TempDir()+"/x", ""))},
		{"unknown entry", "unknown entry", with(plain("notes", "x"))},
		{"unknown bucket", "unknown entry", with(plain("files/incoming/"+checksum.Of(nil), ""))},
		{"wrong file", `" does not match its checksum`, with(plain("files/definitions/"+checksum.Of(nil), "x"))},
		{"file added", "it does not match", with(plain("files/definitions/"+checksum.Of(nil), ""))},
		{"file dropped", "it does not match", pack(t, slices.Delete(slices.Clone(entries), last-1, last))},
		{"row changed", "it does not match", changed("tables/balances.jsonl", "[\"bGFi\",999]\n")},
		{"short row", "row 1 of tables/balances", changed("tables/balances.jsonl", "[\"bGFi\"]\n")},
		{"long row", "row 1 of tables/balances", changed("tables/balances.jsonl", "[\"bGFi\",1,2]\n")},
		{"null", "row 1 of tables/balances", changed("tables/balances.jsonl", "[\"bGFi\",null]\n")},
		{"table dropped", "belongs", pack(t, slices.Delete(slices.Clone(entries), 2, 3))},
		{"no checksum", "cut short", pack(t, entries[:last])},
		{"more after the end", "goes on", pack(t, append(slices.Clone(entries), plain("notes", "x")))},
		{"half", "cut short", good[:len(good)/2]},
	}
	onEachDatabase(t, func(t *testing.T, database string) {
		target := empty(t, database)
		before := target.contents(t)
		for _, c := range cases {
			for _, err := range []error{verify(bytes.NewReader(c.archive)), target.restore(t, c.archive)} {
				if !errors.Is(err, ErrBadArchive) || !strings.Contains(err.Error(), c.cause) {
					t.Errorf("%s gave %v, want %q", c.name, err, c.cause)
				}
			}
			target.checkHas(t, before)
		}
		check(t, target.restore(t, good))
	})
}

func TestArchiveOfTheFirstFormatIsRestored(t *testing.T) {
	source := used(t, "sqlite")
	check(t, source.PutProfile(t.Context(), "", "p", &hybrid.Model{}))
	entries, sum := unpack(t, source.archive(t)), sha256.New()
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.Name == "tables/added_tasks.jsonl" || e.Name == "tables/quotas.jsonl" })
	want := source.contents(t)
	delete(want, "added_tasks")
	delete(want, "quotas")
	for i := range entries {
		switch e := &entries[i]; e.Name {
		case manifestName:
			e.content = fmt.Sprintf(`{"format": 1, "broker": %q}`, source.Broker)
		case "tables/attempts.jsonl":
			e.content = strings.Join(strings.Split(e.content, ",")[:13], ",") + "]\n"
		case "tables/profiles.jsonl":
			e.content = strings.TrimSuffix(e.content, `,""]`+"\n") + "]\n"
		case checksumName:
			e.content = hex.EncodeToString(sum.Sum(nil))
		}
		sumHeader(sum, &tar.Header{Name: entries[i].Name, Size: int64(len(entries[i].content))})
		sum.Write([]byte(entries[i].content))
	}
	onEachDatabase(t, func(t *testing.T, database string) {
		target := empty(t, database)
		check(t, target.restore(t, pack(t, entries)))
		target.checkHas(t, want)
	})
}

func TestArchiveCutAnywhereIsNoticed(t *testing.T) {
	good := used(t, "sqlite").archive(t)
	for size := 0; size < len(bytes.TrimRight(good, "\x00")); size += 7 {
		if err := verify(bytes.NewReader(good[:size])); !errors.Is(err, ErrBadArchive) || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("the first %d bytes gave %v", size, err)
		}
	}
}

func TestFailingSourceIsNotBlamedOnTheArchive(t *testing.T) {
	good, failure := used(t, "sqlite").archive(t), errors.New("the disk failed")
	err := verify(io.MultiReader(bytes.NewReader(good[:len(good)/2]), iotest.ErrReader(failure)))
	if !errors.Is(err, failure) || errors.Is(err, ErrBadArchive) {
		t.Errorf("got %v", err)
	}
}
