uniform usampler3D codes;
uniform sampler2D looks; // for each code: its colour, then 2 × (1 + channel) + opacity, or zeros

struct Look {
	vec3 colour;
	float opacity;
	vec3 channel; // 1 in the structure's channel; all 0 if it is hidden
};

uint codeAt(ivec3 voxel) {
	return texelFetch(codes, clamp(voxel, ivec3(0), textureSize(codes, 0) - 1), 0).r;
}

Look lookOf(uint code) {
	vec4 entry = texelFetch(looks, ivec2(code, 0), 0);
	float channel = floor(entry.a / 2.0);
	return Look(entry.rgb, entry.a - 2.0 * channel, vec3(equal(vec3(channel), vec3(1, 2, 3))));
}
