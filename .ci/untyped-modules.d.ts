// Packages that are there only when the scripts run.
declare module "@jest/globals";
declare module "ajv-formats";
declare module "ajv/dist/2020";
declare module "graphql";
declare module "vitest";
