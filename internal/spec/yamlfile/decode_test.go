package yamlfile

import "testing"

func decodeRetries(text string) (retries int, err error) {
	root, err := parse("f", text)
	if err != nil {
		return 0, err
	}
	err = root.Decode(Keys{
		Readers:  map[string]Reader{"name": Into(new(string), AsTyped), "retries": Into(&retries, Between(0, 9))},
		Required: []string{"name"},
	})
	return retries, err
}

func TestDecodeTakesAValueInQuotesOrNot(t *testing.T) {
	for _, text := range []string{"name: a\nretries: 3", `{retries: "3", name: a}`} {
		if got, err := decodeRetries(text); got != 3 || err != nil {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

func TestDecodeIsStrict(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\nretry: 1":     `f:2: unknown key "retry"; did you mean "retries"?`,
		"name: a\ncolour: 1":    `f:2: unknown key "colour"; choose from "name", "retries"`,
		"retries: 1":            `f:1: "name" is missing; add it`,
		"name: a\nretries:":     "f:2: retries: there is no value",
		"name: a\nretries: [1]": "f:2: retries: expected one value, not a list",
		"name: {a: b}":          "f:1: name: expected one value, not keys and values",
		"name: a\nretries: 1.9": `f:2: retries: "1.9" is not a whole number`,
		"name: a\nretries: 010": "no leading zero",
		"name: a\nretries: -1":  "f:2: retries: -1 is out of range; give a number from 0 to 9",
		"name:a":                `f:1: expected keys and values, each written like "key: value"`,
	} {
		_, err := decodeRetries(text)
		wantError(t, text, err, want)
	}
}
