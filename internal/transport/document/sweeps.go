package document

import (
	"reflect"

	"github.com/gridbroker/gridbroker/broker/api"
)

// withSweeps gives a copy of a document in which change has been applied to the sweep of each stage.
func withSweeps(value reflect.Value, change func(*api.Sweep)) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	switch {
	case value.Type() == reflect.TypeFor[api.Sweep]():
		change(copied.Addr().Interface().(*api.Sweep))
	case value.Type() == reflect.TypeFor[[]api.NamedStage]() && value.Len() > 0:
		copied.Set(reflect.MakeSlice(value.Type(), value.Len(), value.Len()))
		for i := range value.Len() {
			copied.Index(i).Set(withSweeps(value.Index(i), change))
		}
	case value.Kind() == reflect.Pointer && !value.IsNil():
		copied.Set(withSweeps(value.Elem(), change).Addr())
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			if field := copied.Field(i); field.CanSet() {
				field.Set(withSweeps(field, change))
			}
		}
	}
	return copied
}
