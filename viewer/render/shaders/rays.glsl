// Rays run along +z of view space: x to the right, y down and z away, all in pixels of the view.
uniform vec2 pixelSize; // of this picture, in pixels of the view
uniform float radius;   // of the volume
uniform vec3 cut;       // rays begin at depth cut·(x, y, 1)
uniform sampler3D grey;
uniform sampler3D extremes; // of the grey values in each cube
uniform float cubeSide;     // in voxels
uniform mat4 toGrey;
uniform vec2 window;    // the grey texture's values for black and white
uniform mat4 toCodes;
uniform int outside;    // the code of the air around the body, or −1
out vec4 fragment;

struct Ray {
	vec3 origin, direction; // in texture coordinates, for a pixel of depth
	float near, far;        // depths at which it is in the volume
	float stride;           // depth in which it moves at most one voxel along every axis
	bool onCut;             // it begins on the cut plane
};

Ray rayThrough(mat4 toTexture, vec3 size) {
	vec2 pixel = gl_FragCoord.xy * pixelSize;
	vec3 origin = (toTexture * vec4(pixel, 0.0, 1.0)).xyz, direction = toTexture[2].xyz;
	vec3 inverse = 1.0 / mix(direction, vec3(1e-12), equal(direction, vec3(0.0)));
	vec3 a = (-0.5 / size - origin) * inverse, b = (1.0 + 0.5 / size - origin) * inverse;
	vec3 entry = min(a, b), exit = max(a, b), speed = abs(direction) * size;
	float near = max(entry.x, max(entry.y, entry.z)), far = min(exit.x, min(exit.y, exit.z));
	float cutDepth = dot(cut, vec3(pixel, 1.0));
	return Ray(origin, direction, max(near, cutDepth), far, 1.0 / max(speed.x, max(speed.y, speed.z)), cutDepth > near && cutDepth < far);
}

float windowed(vec3 at) {
	return (textureLod(grey, at, 0.0).r - window.x) / (window.y - window.x);
}

// Cube is a cube of the grey values that a ray passes through.
struct Cube {
	float least, most;
	float ahead; // the depth that the ray has still to go in it
};

Cube cubeAt(Ray ray, float depth) {
	vec3 scale = vec3(textureSize(grey, 0)) / cubeSide;
	vec3 at = (ray.origin + depth * ray.direction) * scale, speed = ray.direction * scale;
	vec3 ahead = abs(step(0.0, speed) - fract(at)) / max(abs(speed), 1e-12);
	vec2 range = texelFetch(extremes, clamp(ivec3(floor(at)), ivec3(0), textureSize(extremes, 0) - 1), 0).rg;
	return Cube(range.x, range.y, min(ahead.x, min(ahead.y, ahead.z)));
}

// cutLevel is the image where the ray meets the cut plane.
float cutLevel(Ray ray) {
	return clamp(windowed((toGrey * vec4(gl_FragCoord.xy * pixelSize, ray.near, 1.0)).xyz), 0.0, 1.0);
}

// cutShows reports whether a ray of the grey values ends on the cut, which is open around the body.
bool cutShows(Ray ray) {
	if (!ray.onCut || outside < 0 || abs(cutLevel(ray) - float(window.x > window.y)) > 0.08) {
		return ray.onCut;
	}
	// What is dark near the outside is open too, so that the edge follows the image and not the codes.
	const float reach = 7.0; // voxels of the codes
	vec3 size = vec3(textureSize(codes, 0));
	bool inside = true;
	for (int side = 0; side < 4; side++) {
		vec2 across = vec2(side == 0, side == 1) - vec2(side == 2, side == 3);
		vec3 along = mat3(toCodes) * vec3(across, dot(cut.xy, across));
		vec3 at = (toCodes * vec4(gl_FragCoord.xy * pixelSize, ray.near, 1.0)).xyz + along * reach / length(along * size);
		inside = inside && int(textureLod(codes, clamp(at, 0.0, 0.9999), 0.0).r) != outside;
	}
	return inside;
}

// outward turns the rise of a field over equal steps in voxels into its surface's normal in view space.
vec3 outward(vec3 rise, mat4 toTexture, vec3 size) {
	vec3 gradient = (rise * size) * mat3(toTexture);
	return dot(gradient, gradient) > 1e-20 ? -normalize(gradient) : vec3(0.0, 0.0, -1.0);
}

// lit shades with a key light from the upper left and a fill from the camera, dimming with depth.
vec3 lit(vec3 colour, vec3 normal, float depth) {
	const vec3 key = normalize(vec3(-0.45, -0.6, -0.66)), halfway = normalize(key + vec3(0.0, 0.0, -1.0));
	float diffuse = 0.16 + 0.56 * max(dot(normal, key), 0.0) + 0.42 * abs(normal.z);
	float gloss = 0.2 * pow(max(dot(normal, halfway), 0.0), 36.0);
	return (colour * diffuse + gloss) * clamp(0.95 - 0.45 * depth / radius, 0.5, 1.1);
}
