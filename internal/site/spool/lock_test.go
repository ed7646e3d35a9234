package spool

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFolderOfOtherFilesIsNotMadeASpool(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, stagingName), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := TryLock(root); err == nil || !strings.Contains(err.Error(), `already has a "staging"`) {
		t.Errorf("got %v", err)
	}
}

func TestAWorkerIsCopiedOnce(t *testing.T) {
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var copies [2]os.FileInfo
	for i := range copies {
		path, err := s.PutWorker("/bin/sh")
		if err == nil {
			copies[i], err = os.Stat(path)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if !os.SameFile(copies[0], copies[1]) {
		t.Error("it was copied again")
	}
}
