package application

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"
)

func TestAnUploadedScriptTakesItsFilesAndNothingOfThisProcess(t *testing.T) {
	t.Setenv("OF_THE_BROKER", "1")
	folder, now := t.TempDir(), time.Now()
	for name, text := range map[string]string{"job.sh": "#!/bin/sh\n#SBATCH --export=ALL,OF_THE_BROKER\ncat words\n", "words": "one"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := LoadUploaded(filepath.Join(folder, "job.sh"), now, Options{})
	if err != nil {
		t.Fatal(err)
	}
	app := loaded.Application
	if len(app.Inputs) != 1 || app.Inputs[0].Path != "words" || len(app.Workdir) > 0 || len(app.Batch.Environment) > 0 || app.Batch.SubmitFolder != "" {
		t.Errorf("it is %+v with %+v", app, app.Batch)
	}
	if again, _ := LoadUploaded(filepath.Join(folder, "job.sh"), now, Options{}); !reflect.DeepEqual(again.Application, app) {
		t.Error("a second reading differs, so a repeated submission would be refused")
	}
}
