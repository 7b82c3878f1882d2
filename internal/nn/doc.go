// Package nn runs convolutional networks over volumes of any size in bounded memory.
//
// An ONNX file is rewritten into a [Network] of a few kinds of [Op]. A plan cuts the volume into
// tiles and streams each tile plane by plane along z, keeping a plane only until its last reader
// has run. A [Backend] supplies the kernels.
package nn
