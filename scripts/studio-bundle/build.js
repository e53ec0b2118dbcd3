// Bundles libraries.js, and gathers the licence of each package that went into it.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const target = "../../memtest/_studio/static/vendor";
const { metafile } = await build({
  entryPoints: ["libraries.js"],
  outfile: `${target}/libraries.js`,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  legalComments: "none",
  banner: { js: "// Made by scripts/build-studio. The licences are in LICENSES.txt." },
});

const folders = new Set();
for (const input of Object.keys(metafile.inputs)) {
  const found = input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/);
  if (found) folders.add(found[0]);
}
const notices = [];
for (const folder of [...folders].sort()) {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} has no licence file.`);
  notices.push(`${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`);
}
writeFileSync(`${target}/LICENSES.txt`, notices.join(`\n${"-".repeat(80)}\n\n`));
