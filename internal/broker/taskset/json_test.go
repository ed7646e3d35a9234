package taskset

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestTheStoredFormOfASetStays(t *testing.T) {
	const stored = "[[1,3],[7,7]]"
	set := Upto(3)
	set.Add(7)
	var read Set
	text, _ := json.Marshal(set)
	if err := json.Unmarshal([]byte(stored), &read); err != nil || string(text) != stored || !reflect.DeepEqual(read, set) {
		t.Errorf("wrote %s, and read %v: %v", text, read, err)
	}
}
