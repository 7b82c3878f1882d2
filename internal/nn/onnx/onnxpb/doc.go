// Package onnxpb holds the messages of an ONNX file.
package onnxpb

//go:generate sh -c "protoc --plugin=protoc-gen-go=$(go tool -n protoc-gen-go) --go_out=paths=source_relative:. onnx.proto"
