// A maximum intensity projection, in the window of the slices, tinted where the highest value lies in a mask.
uniform mat4 toField;

void main() {
	Ray ray = rayThrough(toGrey, vec3(textureSize(grey, 0)));
	float highest = 0.0, peak = ray.near;
	for (float depth = ray.near; depth < ray.far; depth += 0.7 * ray.stride) {
		float value = textureLod(grey, ray.origin + depth * ray.direction, 0.0).r;
		peak = value > highest ? depth : peak;
		highest = max(highest, value);
	}
	vec3 colour = vec3(clamp((highest - window.x) / (window.y - window.x), 0.0, 1.0));
#ifdef MASKS
	ivec3 size = textureSize(layers, 0);
	vec3 at = (toField * vec4(gl_FragCoord.xy * pixelSize, peak, 1.0)).xyz;
	ivec3 voxel = clamp(ivec3(at * vec3(size)), ivec3(0), size - 1);
	for (int channel = 0; channel < 3; channel++) {
		vec4 look = lookAt(voxel, vec3(equal(ivec3(channel), ivec3(0, 1, 2))));
		colour = mix(colour, look.rgb, 0.55 * look.a);
	}
#endif
	fragment = vec4(colour * float(ray.near < ray.far), 1.0);
}
