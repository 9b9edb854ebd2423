// Prints the registries, proxy and certificates of the pinned npm. `npm config` hides any address that holds a login.
const Npm = require(`${process.argv[2]}/lib/npm.js`);

process.argv.length = 2;
const npm = new Npm({ argv: ["--logs-max=0", "--no-update-notifier"] });
npm.config.load().then(() => {
  const wanted = Object.entries(npm.config.flat).filter(([key]) => /^(@.*:)?registry$|^(httpsProxy|proxy)$/.test(key));
  console.log(JSON.stringify({ ...Object.fromEntries(wanted), cafile: npm.config.get("cafile") }));
});
