"""JavaScript and TypeScript projects: npm, pnpm and Yarn."""
